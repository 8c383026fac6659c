"""The one module that notebooks import. Jump to a name below to read its code.

The translator, from picture to text (in molxlate/translator/networks):

    TranslatorNetwork   the whole model; called on a batch, it gives the loss       network.py
      a Trunk           image to features: EfficientNetTrunk, ReaderTrunk or T2T    trunks.py
      Encoder           a Dense layer, sinusoids_2d, then each EncoderBlock         network.py
      Decoder           embedding, GatedConvolution, DecoderBlock, serial blocks    decoder.py
      cross_entropy     the loss at each position                                   network.py
    Refiner             the trained alternative to beam search                      refiner.py

Masks are true where a query may attend (in molxlate/nn/layers/masks.py):

    causal_mask         a token sees itself and those before it, in training and in decoding
    padding_mask        no query sees padding, or a candidate atom that is absent

To change a part, decorate yours with `register`, and name it in a `Config` as its `encoder`,
`transformer_encoder`, `decoder_block`, `mask` or `loss`. `build_network` then shows it,
and `train_translator`, `Translator` and `ablate` use it.

Each name is imported on first use, so a notebook can choose its Keras backend after this import.
"""

# ruff: noqa: F401
import sys
from types import ModuleType
from typing import TYPE_CHECKING

from molxlate.core.lazy import imports_for_editors, lazy_exports

if TYPE_CHECKING:
    from molxlate.ablation.comparison import (
        compare,
        findings,
        read_learning,
        read_positions,
        read_results,
    )
    from molxlate.ablation.design import MAIN_STUDY, Study
    from molxlate.ablation.runner import ablate
    from molxlate.api.blend import blend
    from molxlate.api.evaluate import evaluate
    from molxlate.api.extract import extract, extract_files
    from molxlate.api.predict import predict
    from molxlate.api.pseudo_label import pseudo_label
    from molxlate.api.read import read, read_many
    from molxlate.api.submit import check_submission, submit
    from molxlate.api.trial import Trial
    from molxlate.app.report import report
    from molxlate.app.server import serve
    from molxlate.chem.scores import score
    from molxlate.core.errors import ImageError
    from molxlate.core.platforms import (
        choose_backend,
        find_competition,
        find_efficientnet,
        find_input,
        host,
        output_folder,
        scratch_folder,
    )
    from molxlate.images.search import find_images
    from molxlate.nn.backend import keras, ops
    from molxlate.nn.devices import accelerator
    from molxlate.nn.layers.attention import Attention
    from molxlate.nn.layers.basics import Linear
    from molxlate.nn.layers.blocks import EncoderBlock, FeedForward, GatedConvolution
    from molxlate.nn.layers.masks import causal_mask, padding_mask
    from molxlate.nn.layers.positions import sinusoids, sinusoids_2d
    from molxlate.nn.train.plan import Plan
    from molxlate.notebook.molecules import draw_png, example_drugs, example_molecules
    from molxlate.notebook.paper import write_example_paper
    from molxlate.notebook.preview import first_batch, greedy_texts, parts_table
    from molxlate.notebook.records import training_data, write_records
    from molxlate.notebook.runs import (
        check_devices,
        find_translator,
        find_tuned_reader,
        furthest_run,
        load_translator,
        suited_config,
        train_or_tune,
    )
    from molxlate.notebook.scheme import write_example_scheme
    from molxlate.notebook.small_ablation import miniature_study
    from molxlate.notebook.structures import reaction_table, structure_table
    from molxlate.notebook.submission import submit_in_time
    from molxlate.notebook.survey import folder_of_samples, survey
    from molxlate.notebook.trials import (
        choose_model,
        contenders,
        scoreboard,
        try_models,
        unseen_samples,
    )
    from molxlate.notebook.workspace import Workspace
    from molxlate.plots.ablation import plot_intervals, plot_positions, plot_tradeoffs
    from molxlate.plots.answers import plot_answers, plot_attention
    from molxlate.plots.curves import plot_curves, plot_learning
    from molxlate.plots.data import plot_cleaning, plot_survey
    from molxlate.plots.masks import plot_masks
    from molxlate.plots.readings import plot_gallery, plot_reading
    from molxlate.plots.studies import plot_angles, plot_episodes, plot_regions, plot_scores
    from molxlate.reader.networks.convnets import (
        Networks,
        build_gauge,
        build_speller,
        build_spotter,
    )
    from molxlate.reader.networks.linker import Linker
    from molxlate.reader.networks.weights_file import load_weights
    from molxlate.reader.train.config import ReaderConfig
    from molxlate.reader.train.export import export_reader
    from molxlate.reader.train.finetune.run import finetune_reader
    from molxlate.reader.train.run import train_reader
    from molxlate.results.document import Document
    from molxlate.results.reading import Reading
    from molxlate.studies.ask.asker import Asker
    from molxlate.studies.ask.config import AskConfig, DrawingsConfig
    from molxlate.studies.ask.drawings import ask_drawing, evaluate_drawings, train_ask_drawings
    from molxlate.studies.ask.train import train_ask
    from molxlate.studies.embed.config import EmbedConfig
    from molxlate.studies.embed.embedder import Embedder
    from molxlate.studies.embed.evaluation import judge_molecules, judge_sentences
    from molxlate.studies.embed.neighbours import nearest, nearest_to_drawing
    from molxlate.studies.embed.train import train_embed
    from molxlate.studies.match.candidates import rated_candidates
    from molxlate.studies.match.config import MatchConfig
    from molxlate.studies.match.ensembles import evaluate_pairs, submit_pairs
    from molxlate.studies.match.reranker import MatchReranker
    from molxlate.studies.match.scorer import Scorer
    from molxlate.studies.match.train import train_folds, train_match
    from molxlate.studies.samples import example_pairs, example_sentences, write_example_stories
    from molxlate.synth.dataset import synth
    from molxlate.synth.styles import Style, draw, wear
    from molxlate.translator.canvas import prepared
    from molxlate.translator.config import PRESETS, Config, make_config
    from molxlate.translator.data.preprocess import preprocess
    from molxlate.translator.data.sources import open_source
    from molxlate.translator.networks.decoder import Decoder, DecoderBlock, shifted
    from molxlate.translator.networks.network import Encoder, TranslatorNetwork, cross_entropy
    from molxlate.translator.networks.refiner import Refiner
    from molxlate.translator.networks.trunks import (
        EfficientNetTrunk,
        ReaderTrunk,
        TokensToTokenTrunk,
        Trunk,
        TrunkOutput,
        grid_output,
    )
    from molxlate.translator.parts import register
    from molxlate.translator.reranker import Reranker
    from molxlate.translator.train.run import build_network, train_translator
    from molxlate.translator.translator import Translator
else:
    _HOMES = imports_for_editors(__file__)
    __all__ = sorted(_HOMES)
    __getattr__ = lazy_exports(__name__, _HOMES)

    class _Module(ModuleType):
        def __dir__(self) -> list[str]:
            return __all__

        def __setattr__(self, name: str, value: object) -> None:
            if _HOMES.get(name, "").startswith(
                ("molxlate.nn.layers", "molxlate.translator.networks")
            ):
                raise AttributeError(
                    f"replacing {name} here would change no model: "
                    "decorate your own part with @register, and name it in the config"
                )
            super().__setattr__(name, value)

    sys.modules[__name__].__class__ = _Module
