"""The result of `maps`, which the games with convolutional networks share."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from dinobot.runtime.options import Option
from dinobot.runtime.results import Result, optional

SurveySteps = Annotated[int, Option("Count empty maps over this many steps.", 1, 10**6)]


class MapsResult(Result):
    """The picture that was written, the step that it shows, and how many feature maps stayed empty over `steps`."""

    out: str
    convolutions: list[dict[str, int]]
    step: int | None = optional()
    steps: int | None = optional()
    _layer: str = "Convolution"

    def lines(self) -> Iterator[str]:
        yield (
            f"Wrote step {self.step} to {self.out}. Over {self.steps:,} steps:" if self.steps else f"Wrote {self.out}."
        )
        for number, layer in enumerate(self.convolutions, 1):
            yield f"{self._layer} {number}: {layer['empty']} of {layer['maps']} maps stayed empty."


def count_empty(empty: Sequence[Any]) -> list[dict[str, int]]:
    """Turn each convolution's mask of empty maps into counts."""
    return [{"maps": len(mask), "empty": int(mask.sum())} for mask in empty]
