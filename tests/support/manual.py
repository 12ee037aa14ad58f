"""The code in the manual, which the tests run."""

import re

from support.binding import ROOT


def code_blocks(page: str, language: str) -> list[str]:
    """`page` is a path from the project's root."""
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)
    assert blocks, f"{page} has no {language} code"
    return blocks
