"""What was read rather than measured. None of it enters a score.

Droid's cells come from a survey of Factory-AI/factory-plugins as of 2026-03-28. The others come from each
tool's own documentation, at the pinned version.
"""

DROID = {
    "Experiment loop": "prompt and a logging script",
    "State management": "prompt: read the log again",
    "Confidence scoring": "advisory score",
    "Git isolation": "a branch in your checkout",
    "Correctness guards": "prompt: a checks script",
    "Safety policy": "prompt: a stop condition",
    "Scope validation": "prompt",
    "UI integration": "none found",
    "Commands": "prompt: interview, review branches",
    "Tool integration": "Droid only",
    "Custom metrics": "prompt: a checks script",
    "Plugin system": "no hooks found",
}

UNPROBED = {
    "Commands": {
        "autoresearch-tui": "plan, steer, finalize",
        "pi-autoresearch": "chat, create and finalize skills",
        "piloop": "ideas, inbox, SQL",
    },
    "Documentation": {
        "autoresearch-tui": "README, topic pages",
        "pi-autoresearch": "README, three skills",
        "piloop": "a site, three skills",
    },
    "Tool integration": {
        "autoresearch-tui": "six agents or any command, MCP",
        "pi-autoresearch": "pi only",
        "piloop": "three agents or any command, MCP",
    },
    "Plugin system": {
        "autoresearch-tui": "two hooks",
        "pi-autoresearch": "two hooks",
        "piloop": "plugins for verdicts, roles, workers",
    },
}

# Advice that no probe bears on.
ALSO_SUITS = {
    "pi-autoresearch": "you want the loop inside your pi chat",
    "piloop": "you want agents that research ideas, remote workers or plugins",
    "Droid": "you already work in Droid and want nothing more to install",
}
