"""The form in which parts are saved."""

from typing import Any, NamedTuple

from numpy.typing import NDArray


class State(NamedTuple):
    """Plain JSON values, and named arrays."""

    config: dict[str, Any]
    arrays: dict[str, NDArray[Any]]

    def with_parts(self, parts: dict[str, "State"]) -> "State":
        """This state with others nested in it."""
        config = self.config | {name: part.config for name, part in parts.items()}
        arrays = {
            f"{name}/{key}": part.arrays[key] for name, part in parts.items() for key in part.arrays
        }
        return State(config, self.arrays | arrays)

    def part(self, name: str) -> "State":
        """A state that `with_parts` nested."""
        prefix = f"{name}/"
        keys = [key for key in self.arrays if key.startswith(prefix)]
        return State(
            self.config[name], {key.removeprefix(prefix): self.arrays[key] for key in keys}
        )
