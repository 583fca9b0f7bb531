"""Lets a search go on with a stored study."""

import warnings

from omegaconf import DictConfig


def go_on(sweeper: DictConfig) -> None:
    """Hydra alone would draw the study's first values again, and forget a trial that was interrupted."""
    import optuna
    from optuna.trial import TrialState

    try:
        study = optuna.load_study(study_name=sweeper.study_name, storage=sweeper.storage)
    except KeyError:  # It is new.
        return
    trials = study.trials
    if sweeper.sampler.get("seed") is not None:
        sweeper.sampler.seed += len(trials)
    for trial in trials:
        # It stays RUNNING, as a search in another folder may be at it. So look whether it has been taken up again.
        retried = (later.system_attrs.get("fixed_params") for later in trials[trial.number + 1 :])
        if trial.state == TrialState.RUNNING and trial.params not in retried:
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                study.enqueue_trial(trial.params)
