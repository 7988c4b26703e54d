"""The APIs' rules, for our own requests and for other programs' logs.

Each rule reports its fault and mends it in a copy, so checking and repairing cannot disagree.
"""

from desktop_chat.conversation.problems import Problem
from desktop_chat.conversation.rules.explaining import Explanation, explain_error, path_in
from desktop_chat.conversation.rules.report import Findings
from desktop_chat.conversation.rules.review import check, examine, repair

__all__ = ["Explanation", "Findings", "Problem", "check", "examine", "explain_error", "path_in", "repair"]
