"""Events and live state: appending, following and finding logs."""
