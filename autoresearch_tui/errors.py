"""Errors that are the user's to fix."""

import errno


class UserError(Exception):
    """Names what is wrong and how to put it right. Shown as a message, never as a traceback."""

    def __init__(self, problem: str, cure: str = "") -> None:
        super().__init__(f"{problem} {cure}".strip())
        self.problem = problem
        self.cure = cure

    def __reduce__(self) -> tuple[object, ...]:
        """Any kind of it crosses between processes as a plain one."""
        return UserError, (self.problem, self.cure)


OUT_OF_MEMORY = (
    "Out of memory.",
    "Close other programs or raise the limit, then try again. Logged runs are safe.",
)
_CURES = {
    errno.ENOSPC: "Free some space",
    errno.EDQUOT: "Free some space",
    errno.EFBIG: "Raise the limit on the size of files",
    errno.EMFILE: "Raise the limit on open files",
    errno.ENOMEM: "Close other programs or raise the limit on memory",
    errno.EACCES: "Mend its rights",
    errno.EPERM: "Mend its rights",
    errno.ENOENT: "Check the path, or put back what was deleted",
}


def cure_for(error: OSError) -> str:
    """The start of a sentence."""
    return _CURES.get(error.errno or 0, "Mend that")
