"""The command of the document tournament."""

from autoresearch_tui.cli.commands.arguments import JSON, YES, Command, argument, one_of, section
from autoresearch_tui.cli.commands.values import positive, whole
from autoresearch_tui.contract.agent_names import WRITERS, either

_MOST_JUDGES = 25

COMMAND = Command(
    "autoreason FILE",
    "refine a document by tournament",
    "autoreason:autoreason",
    'autoreason plan.md --agent claude --task "A one-page launch plan for engineers"',
    [
        argument("FILE", "the document; it is left as it is without --apply"),
        section(
            "what the document must be",
            argument("--task TEXT", "what it is for, who reads it, and what a good one does"),
            argument("--kind TEXT", "the kind of document, such as a plan, a spec or a prompt"),
            argument("--boundaries TEXT", "what it may draw on, and what it must leave out"),
            argument("--shape TEXT", "its length or form, in words"),
            argument("--criterion TEXT...", "an acceptance criterion; repeatable"),
            argument("--max-words N", "a limit that code checks", type=whole(1)),
            argument("--max-chars N", "the same, in characters", type=whole(1)),
            argument(
                "--mode", "source: invent nothing (implied by --source)", choices=["artifact", "source"]
            ),
            argument("--source FILE...", "text, Markdown or JSON to keep to; repeatable"),
            argument("--draft", "FILE is new or empty: write the first version from --task"),
            argument("--allow-code", "accept source code, though no test is run on it"),
        ),
        section(
            "the tournament",
            argument("--max-passes N", "stop after N passes (default: 5)", type=whole(1, 999), default=5),
            argument("--max-cost USD", "stop once the agents report this cost", type=positive),
            argument("--judges N", "for each pass (default: 3)", type=whole(1, _MOST_JUDGES), default=3),
            argument(
                "--final-judges N",
                "then compare the result with the original; 7 is usual (default: 0)",
                type=whole(0, _MOST_JUDGES),
                default=0,
            ),
            argument("--fresh", "start anew, even where an unfinished one could be resumed"),
        ),
        section(
            "agents",
            one_of(
                argument("--agent NAME", either(*WRITERS)),
                argument("--agent-cmd CMD", "a shell command: the prompt on stdin, the reply on stdout"),
            ),
            argument("--model NAME", "the agent's model"),
            one_of(
                argument("--judge-agent NAME", "another agent for the judges"),
                argument("--judge-agent-cmd CMD", "another shell command for the judges"),
            ),
            argument("--judge-model NAME", "another model for the judges"),
            argument(
                "--context-tokens N",
                "what the models can hold; a larger input is refused (default: 128000)",
                type=whole(1),
                default=128_000,
            ),
        ),
        argument("--output FILE", "also write the result here"),
        argument("--apply", "replace FILE with the result, also that of a finished tournament"),
        YES,
        argument("--headless", "print progress, without the screen (implied without a terminal)"),
        JSON,
    ],
)
