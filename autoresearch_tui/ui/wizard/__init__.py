"""The wizard of `plan`. Its pages only ask and show: the checks are in workflows/plan."""
