"""What an ablation compares: a base config, factors to change one at a time, and seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, get_args

from molxlate.core.paths import StrPath
from molxlate.nn.config import check_names, checked, read_settings
from molxlate.translator.config import OF_THE_WEIGHTS, Config, SearchMethod, configured

MAIN_STUDY = Path(__file__).parent / "attention"  # its config and its results
SEARCH, LAYERS = "search", "layers"  # factors that are not one setting of the config
# Only one value of these would keep what the run to start from has learned.
NOT_FOR_BRANCHES = *OF_THE_WEIGHTS, "target", LAYERS, "encoder_layers", "decoder_layers"
_SAME_FOR_ALL = (
    "steps",
    "batch_size",
    "seed",
    "validation_size",
    "weights",
    "start_from",
    "folds",
    "fold",
    "reserved",
    "refiner_steps",
    "refiner_width",
)


class Arm(NamedTuple):
    """One row of the results. Several can share a run, as each factor's baseline does."""

    factor: str
    value: Any
    seed: int
    run: str  # the name of its folder
    config: Config
    search: SearchMethod


@dataclass(frozen=True)
class Study:
    """`factors` maps a setting, or "layers" or "search", to its values. The base's own is added.

    If the base has `start_from`, every run branches from those weights, which cuts cost and noise.
    """

    base: Config
    factors: Mapping[str, Sequence[Any]]
    seeds: Sequence[int] = (0, 1, 2)
    test_size: int = 2000  # the most validation images that each run is scored on

    def __post_init__(self) -> None:
        settings = [field.name for field in fields(Config) if field.name not in _SAME_FOR_ALL]
        if fixed := [name for name in self.factors if name in _SAME_FOR_ALL]:
            raise ValueError(f"{fixed[0]} cannot be a factor: every run gets the base's")
        check_names(self.factors, [*settings, LAYERS, SEARCH])
        for name, values in {**self.factors, "seeds": self.seeds}.items():
            if not isinstance(values, list | tuple | range) or not values:
                raise ValueError(f"{name} must be a list of values in square brackets")
        if self.base.folds:
            raise ValueError("an ablation scores on the validation split: leave out folds")
        if self.base.start_from and (fixed := [n for n in self.factors if n in NOT_FOR_BRANCHES]):
            raise ValueError(
                f"{fixed[0]} cannot be a factor of runs that start from another's weights"
            )
        if not self.factors or checked("test_size", self.test_size, int) < 1:
            raise ValueError("an ablation needs a factor, and a test_size of at least 1")
        if any(arm.search == "refiner" for arm in self.arms()) and not self.base.refiner_steps:
            raise ValueError("comparing the refiner needs refiner_steps in the base config")

    @classmethod
    def load(cls, path: StrPath) -> "Study":
        """From YAML with the keys `base`, `factors` and, if wanted, `seeds` and `test_size`."""
        settings = read_settings(Path(path))
        try:
            check_names(settings, [field.name for field in fields(cls)])
            base, factors = settings.pop("base", {}), settings.pop("factors", {})
            if not (isinstance(base, dict) and isinstance(factors, dict)):
                raise ValueError("base and factors must each hold indented `name: value` lines")
            return cls(configured(base), factors, **settings)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    def arms(self) -> list[Arm]:
        """Seed by seed, so that an ablation stopped early has something for every factor."""
        seeds = dict.fromkeys(checked("a seed", seed, int) for seed in self.seeds)
        arms = [
            self._arm(factor, value, seed)
            for seed in seeds
            for factor, values in self.factors.items()
            for value in (self._base_value(factor), *values)
        ]
        return list({(arm.factor, arm.run, arm.search): arm for arm in arms}.values())

    def _base_value(self, factor: str) -> Any:
        if factor == SEARCH:
            return get_args(SearchMethod)[0]
        return None if factor == LAYERS else getattr(self.base, factor)

    def _arm(self, factor: str, value: Any, seed: int) -> Arm:
        # No weights are chosen by validation, so those images stay held out until they are scored.
        base = self.base.but(seed=seed, validation_size=0, average_last=0, reserved=self.test_size)
        config, search = base, self._base_value(SEARCH)
        if factor == SEARCH:
            value = search = checked(SEARCH, value, SearchMethod)
        elif factor == LAYERS:
            if value is not None:
                config = base.but(encoder_layers=value, decoder_layers=value)
            value = "+".join(
                dict.fromkeys(map(str, (config.encoder_layers, config.decoder_layers)))
            )
        else:
            own_weights = {"weights": ""} if factor == "encoder" and value != base.encoder else {}
            config = base.but(**{factor: value}, **own_weights)
            value = getattr(config, factor)
        if config == base:
            return Arm(factor, value, seed, f"base-seed{seed}", base, search)
        name = f"{factor}-{value}-seed{seed}"
        return Arm(factor, value, seed, name, config.but(refiner_steps=0), search)
