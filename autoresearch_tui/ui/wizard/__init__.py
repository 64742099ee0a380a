"""The wizard of `plan`. Its pages only ask and show: the gates are in workflows/plan."""
