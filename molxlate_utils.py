"""The one module that notebooks import.

Each name is imported on first use, so a notebook can choose its Keras backend after this import.
"""

from molxlate.core.lazy import lazy_exports

_NAMES = {
    "ablation.comparison": "compare findings read_positions read_results",
    "ablation.runner": "ablate",
    "ablation.design": "MAIN_STUDY Study",
    "api.evaluate": "evaluate",
    "images.search": "find_images",
    "api.predict": "predict",
    "api.read": "read read_many",
    "api.trial": "Trial",
    "api.submit": "check_submission submit",
    "app.report": "report",
    "app.server": "serve",
    "chem.scores": "score",
    "core.competition": "image_path",
    "parallel.cores": "usable_cores",
    "reader.train.finetune.run": "finetune_reader",
    "core.hardware": "has_tpu",
    "notebook.survey": "folder_of_samples survey",
    "notebook.small_ablation": "miniature_study",
    "notebook.molecules": "draw_png example_molecules",
    "core.platforms": (
        "choose_backend find_competition find_efficientnet find_input host output_folder "
        "scratch_folder"
    ),
    "notebook.records": "find_records training_data write_records",
    "notebook.runs": (
        "check_devices find_translator find_tuned_reader furthest_run load_translator "
        "suited_config train_or_tune"
    ),
    "notebook.submission": "submit_in_time",
    "notebook.trials": ("choose_model contenders scoreboard throughput try_models unseen_samples"),
    "notebook.workspace": "Workspace",
    "images.loader": "load_ink",
    "core.errors": "ImageError",
    "nn.layers.attention": "Attention",
    "nn.layers.masks": "causal_mask padding_mask",
    "nn.layers.positions": "sinusoids sinusoids_2d",
    "plots.ablation": "plot_intervals plot_positions plot_tradeoffs",
    "plots.answers": "plot_answers plot_attention",
    "plots.curves": "plot_curves",
    "plots.data": "plot_cleaning plot_survey",
    "plots.readings": "plot_gallery plot_reading",
    "plots.studies": "plot_angles plot_episodes plot_regions plot_scores",
    "reader.train.distillation": "distil_reader",
    "reader.train.examples": "Examples",
    "reader.train.export": "export_reader",
    "reader.networks.glance": "Glance",
    "reader.networks.linker": "Linker",
    "reader.networks.convnets": "Networks build_gauge build_speller build_spotter",
    "reader.train.run": "train_reader",
    "reader.networks.weights_file": "load_weights",
    "results.reading": "Reading",
    "studies.ask.asker": "Asker",
    "studies.ask.config": "AskConfig DrawingsConfig",
    "studies.ask.drawings": "ask_drawing evaluate_drawings train_ask_drawings",
    "studies.ask.train": "train_ask",
    "studies.embed.config": "EmbedConfig",
    "studies.embed.embedder": "Embedder",
    "studies.embed.evaluation": "judge_molecules judge_sentences",
    "studies.embed.neighbours": "nearest nearest_to_drawing",
    "studies.embed.train": "train_embed",
    "studies.match.candidates": "candidate_pairs rated_candidates",
    "studies.match.config": "MatchConfig",
    "studies.match.ensembles": "evaluate_pairs score_pairs submit_pairs",
    "studies.match.pairs": "Pair",
    "studies.match.reranker": "MatchReranker",
    "studies.match.scorer": "Scorer plain_cosines",
    "studies.match.train": "train_folds train_match",
    "studies.samples": "example_pairs example_sentences write_example_stories",
    "synth.dataset": "synth",
    "synth.drawing": "Drawing",
    "synth.molecules": "UndrawableError",
    "synth.styles": "Style draw wear",
    "nn.devices": "accelerator describe_devices device_count",
    "nn.train.loop": "Plan",
    "translator.canvas": "prepared tidy_drawing",
    "translator.config": "Config PRESETS make_config",
    "translator.networks.decoder": "Decoder",
    "translator.networks.network": "Encoder TranslatorNetwork",
    "translator.data.preprocess": "preprocess",
    "translator.data.records": "Records",
    "translator.networks.refiner": "Refiner",
    "translator.reranker": "Reranker",
    "translator.data.sources": "open_source",
    "translator.tokens": "VOCABULARY",
    "translator.train.run": "train_translator",
    "translator.translator": "Translator",
    "translator.networks.trunks": "EfficientNetTrunk ReaderTrunk TokensToTokenTrunk",
}
_HOMES = {name: f"molxlate.{home}" for home, names in _NAMES.items() for name in names.split()}

__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
