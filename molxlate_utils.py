"""The one module that notebooks import.

Each name is imported on first use, so a notebook can choose its Keras backend after this import.
"""

from molxlate.lazy import lazy_exports

_NAMES = {
    "ablation.comparison": "compare findings read_positions read_results",
    "ablation.runner": "ablate",
    "ablation.study": "MAIN_STUDY Study",
    "batch.evaluation": "evaluate",
    "batch.finding": "find_images",
    "batch.prediction": "predict",
    "batch.reading": "read read_many",
    "batch.submission": "check_submission submit",
    "checking.reporting": "report",
    "checking.serving": "serve",
    "chem.scoring": "score",
    "competition": "image_path",
    "cores": "usable_cores",
    "finetuning.run": "finetune_reader",
    "hardware": "has_tpu",
    "hosting.browsing": "folder_of_samples survey",
    "hosting.miniature": "miniature_study",
    "hosting.molecules": "draw_png example_molecules",
    "hosting.places": (
        "choose_backend find_competition find_efficientnet find_input host output_folder "
        "scratch_folder"
    ),
    "hosting.preparing": "find_records training_data write_records",
    "hosting.runs": (
        "check_devices find_translator find_tuned_reader furthest_run load_translator "
        "suited_config train_or_tune"
    ),
    "hosting.submitting": "submit_in_time",
    "hosting.trials": (
        "Trial choose_model contenders scoreboard throughput try_models unseen_samples"
    ),
    "hosting.workspace": "Workspace",
    "images.loading": "load_ink",
    "images.picture": "ImageError",
    "layers.attention": "Attention",
    "layers.masks": "causal_mask padding_mask",
    "layers.positions": "sinusoids sinusoids_2d",
    "plots.ablation": "plot_intervals plot_positions plot_tradeoffs",
    "plots.answers": "plot_answers plot_attention",
    "plots.curves": "plot_curves",
    "plots.data": "plot_cleaning plot_survey",
    "plots.readings": "plot_gallery plot_reading",
    "plots.studies": "plot_angles plot_episodes plot_regions plot_scores",
    "reader.distillation": "distil_reader",
    "reader.examples": "Examples",
    "reader.export": "export_reader",
    "reader.glance": "Glance",
    "reader.linker": "Linker",
    "reader.network": "Networks build_gauge build_speller build_spotter",
    "reader.training": "train_reader",
    "reader.weights_file": "load_weights",
    "result": "Reading",
    "studies.ask.answering": "Asker",
    "studies.ask.config": "AskConfig DrawingsConfig",
    "studies.ask.drawings": "ask_drawing evaluate_drawings train_ask_drawings",
    "studies.ask.training": "train_ask",
    "studies.embed.config": "EmbedConfig",
    "studies.embed.embedder": "Embedder",
    "studies.embed.judging": "judge_molecules judge_sentences",
    "studies.embed.searching": "nearest nearest_to_drawing",
    "studies.embed.training": "train_embed",
    "studies.match.candidates": "candidate_pairs rated_candidates",
    "studies.match.config": "MatchConfig",
    "studies.match.ensembles": "evaluate_pairs score_pairs submit_pairs",
    "studies.match.pairs": "Pair",
    "studies.match.reranking": "MatchReranker",
    "studies.match.scorer": "Scorer plain_cosines",
    "studies.match.training": "train_folds train_match",
    "studies.samples": "example_pairs example_sentences write_example_stories",
    "synth.dataset": "synth",
    "synth.drawing": "Drawing",
    "synth.molecules": "UndrawableError",
    "synth.styles": "Style draw wear",
    "training.devices": "accelerator describe_devices device_count",
    "training.loop": "Plan",
    "translator.canvas": "prepared tidy_drawing",
    "translator.config": "Config PRESETS make_config",
    "translator.decoder": "Decoder",
    "translator.network": "Encoder TranslatorNetwork",
    "translator.preprocess": "preprocess",
    "translator.records": "Records",
    "translator.refiner": "Refiner",
    "translator.reranking": "Reranker",
    "translator.sources": "open_source",
    "translator.tokens": "VOCABULARY",
    "translator.training": "train_translator",
    "translator.translator": "Translator",
    "translator.trunks": "EfficientNetTrunk ReaderTrunk TokensToTokenTrunk",
}
_HOMES = {name: f"molxlate.{home}" for home, names in _NAMES.items() for name in names.split()}

__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
