"""The one module that notebooks import.

Each name is imported on first use, so a notebook can choose its Keras backend after this import.
"""

from molxlate.core.lazy import lazy_exports

_NAMES = {  # from the lowest layer to the highest
    "core.errors": "ImageError",
    "core.platforms": (
        "choose_backend find_competition find_efficientnet find_input host output_folder "
        "scratch_folder"
    ),
    "chem.scores": "score",
    "images.search": "find_images",
    "results.document": "Document",
    "results.reading": "Reading",
    "nn.devices": "accelerator",
    "nn.layers.attention": "Attention",
    "nn.layers.masks": "causal_mask padding_mask",
    "nn.layers.positions": "sinusoids sinusoids_2d",
    "nn.train.plan": "Plan",
    "synth.dataset": "synth",
    "synth.styles": "Style draw wear",
    "reader.networks.convnets": "Networks build_gauge build_speller build_spotter",
    "reader.networks.linker": "Linker",
    "reader.networks.weights_file": "load_weights",
    "reader.train.config": "ReaderConfig",
    "reader.train.export": "export_reader",
    "reader.train.finetune.run": "finetune_reader",
    "reader.train.run": "train_reader",
    "translator.canvas": "prepared",
    "translator.config": "Config PRESETS make_config",
    "translator.data.preprocess": "preprocess",
    "translator.data.sources": "open_source",
    "translator.networks.decoder": "Decoder",
    "translator.networks.network": "Encoder TranslatorNetwork",
    "translator.networks.refiner": "Refiner",
    "translator.networks.trunks": "EfficientNetTrunk ReaderTrunk TokensToTokenTrunk",
    "translator.reranker": "Reranker",
    "translator.train.run": "train_translator",
    "translator.translator": "Translator",
    "api.evaluate": "evaluate",
    "api.extract": "extract extract_files",
    "api.predict": "predict",
    "api.read": "read read_many",
    "api.submit": "check_submission submit",
    "api.trial": "Trial",
    "studies.ask.asker": "Asker",
    "studies.ask.config": "AskConfig DrawingsConfig",
    "studies.ask.drawings": "ask_drawing evaluate_drawings train_ask_drawings",
    "studies.ask.train": "train_ask",
    "studies.embed.config": "EmbedConfig",
    "studies.embed.embedder": "Embedder",
    "studies.embed.evaluation": "judge_molecules judge_sentences",
    "studies.embed.neighbours": "nearest nearest_to_drawing",
    "studies.embed.train": "train_embed",
    "studies.match.candidates": "rated_candidates",
    "studies.match.config": "MatchConfig",
    "studies.match.ensembles": "evaluate_pairs submit_pairs",
    "studies.match.reranker": "MatchReranker",
    "studies.match.scorer": "Scorer",
    "studies.match.train": "train_folds train_match",
    "studies.samples": "example_pairs example_sentences write_example_stories",
    "ablation.comparison": "compare findings read_positions read_results",
    "ablation.design": "MAIN_STUDY Study",
    "ablation.runner": "ablate",
    "plots.ablation": "plot_intervals plot_positions plot_tradeoffs",
    "plots.answers": "plot_answers plot_attention",
    "plots.curves": "plot_curves",
    "plots.data": "plot_cleaning plot_survey",
    "plots.readings": "plot_gallery plot_reading",
    "plots.studies": "plot_angles plot_episodes plot_regions plot_scores",
    "app.report": "report",
    "app.server": "serve",
    "notebook.molecules": "draw_png example_molecules",
    "notebook.paper": "write_example_paper",
    "notebook.records": "write_records",
    "notebook.runs": (
        "check_devices find_translator find_tuned_reader load_translator train_or_tune"
    ),
    "notebook.scheme": "write_example_scheme",
    "notebook.small_ablation": "miniature_study",
    "notebook.structures": "reaction_table structure_table",
    "notebook.submission": "submit_in_time",
    "notebook.survey": "folder_of_samples survey",
    "notebook.trials": "choose_model contenders scoreboard try_models unseen_samples",
    "notebook.workspace": "Workspace",
}
_HOMES = {name: f"molxlate.{home}" for home, names in _NAMES.items() for name in names.split()}

__all__ = list(_HOMES)
__getattr__ = lazy_exports(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
