"""Errors that are the user's to fix."""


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
