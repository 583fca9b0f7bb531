"""One idea a file. A method in conf/method composes them by these names."""

from cil_lightning.core.plugin import Plugin
from cil_lightning.plugins.adapters.branch_copies import BranchCopies, OrthogonalAdapters
from cil_lightning.plugins.adapters.energy_lora import EnergyLora
from cil_lightning.plugins.adapters.first_task_adapter import FirstTaskAdapter
from cil_lightning.plugins.adapters.free_subspace_lora import FreeSubspaceLora
from cil_lightning.plugins.adapters.shared_modules import SharedAdapter, SharedLora
from cil_lightning.plugins.adapters.task_adapters import TaskAdapters
from cil_lightning.plugins.adapters.text_lora import TextLora
from cil_lightning.plugins.distillation.binary_distillation import BinaryDistillation
from cil_lightning.plugins.distillation.feature_distillation import FeatureDistillation
from cil_lightning.plugins.distillation.generative_replay import GenerativeReplay
from cil_lightning.plugins.distillation.less_forget import LessForget
from cil_lightning.plugins.distillation.logits import Distillation
from cil_lightning.plugins.distillation.pooled_distillation import PooledDistillation
from cil_lightning.plugins.distillation.prototype_selection import PrototypeSelection
from cil_lightning.plugins.distillation.taskwise_distillation import TaskwiseDistillation
from cil_lightning.plugins.drift.adapter import AdapterDrift
from cil_lightning.plugins.drift.adversarial import AdversarialDrift
from cil_lightning.plugins.drift.anti_collapse import AntiCollapse
from cil_lightning.plugins.drift.calibration import Calibration
from cil_lightning.plugins.drift.elastic import ElasticConsolidation
from cil_lightning.plugins.drift.linear import LearnedDrift, LeastSquaresDrift
from cil_lightning.plugins.drift.projected_distillation import ProjectedDistillation
from cil_lightning.plugins.drift.pseudo_replay import PseudoReplay
from cil_lightning.plugins.drift.weighted import WeightedDrift
from cil_lightning.plugins.expansion.backbones import Expansion
from cil_lightning.plugins.expansion.boosting import Boosting
from cil_lightning.plugins.expansion.late_expansion import LateExpansion
from cil_lightning.plugins.expansion.side_branches import SideBranches
from cil_lightning.plugins.expansion.task_gates import TaskGates
from cil_lightning.plugins.feature_replay.alignment import Alignment
from cil_lightning.plugins.feature_replay.contrast import Contrast
from cil_lightning.plugins.feature_replay.feature_translation import FeatureTranslation
from cil_lightning.plugins.feature_replay.gaussian_replay import GaussianReplay
from cil_lightning.plugins.feature_replay.prototype_augmentation import PrototypeAugmentation
from cil_lightning.plugins.feature_replay.semantic_augmentation import SemanticAugmentation
from cil_lightning.plugins.feature_replay.separation import Separation
from cil_lightning.plugins.freezing.frozen_backbone import FrozenBackbone
from cil_lightning.plugins.freezing.frozen_norm import FrozenNorm
from cil_lightning.plugins.freezing.slow_learner import SlowLearner
from cil_lightning.plugins.head.fixed_old_rows import FixedOldRows
from cil_lightning.plugins.head.head_warmup import HeadWarmup
from cil_lightning.plugins.head.imprinting import Imprinting
from cil_lightning.plugins.head.logit_adjustment import LogitAdjustment
from cil_lightning.plugins.head.margin_ranking import MarginRanking
from cil_lightning.plugins.head.nca import Nca
from cil_lightning.plugins.head.new_classes_only import NewClassesOnly
from cil_lightning.plugins.head.slow_head import SlowHead
from cil_lightning.plugins.head.spare_outputs import SpareOutputs
from cil_lightning.plugins.names.name_adapter import NameAdapter
from cil_lightning.plugins.names.name_replay import NameReplay
from cil_lightning.plugins.names.projection_fusion import ProjectionFusion
from cil_lightning.plugins.penalties.fisher_merging import FisherMerging
from cil_lightning.plugins.penalties.image_fisher import ImageFisherPenalty
from cil_lightning.plugins.penalties.path import PathPenalty
from cil_lightning.plugins.penalties.sensitivity import FisherPenalty, OutputPenalty
from cil_lightning.plugins.prompts.attended_prompts import AttendedPrompts
from cil_lightning.plugins.prompts.dual_prompts import DualPrompts
from cil_lightning.plugins.prompts.prompt_pool import PromptPool
from cil_lightning.plugins.rebalancing.balanced_finetuning import BalancedFinetuning
from cil_lightning.plugins.rebalancing.bias_correction import BiasCorrection
from cil_lightning.plugins.rebalancing.il2m import Il2m
from cil_lightning.plugins.rebalancing.medoids import Medoids
from cil_lightning.plugins.rebalancing.post_scaling import PostScaling
from cil_lightning.plugins.rebalancing.resampling import Resampling
from cil_lightning.plugins.rebalancing.reweighting import Reweighting
from cil_lightning.plugins.rebalancing.weight_aligning import WeightAligning
from cil_lightning.plugins.replay.asymmetric_replay import AsymmetricReplay
from cil_lightning.plugins.replay.dark_replay import DarkReplay
from cil_lightning.plugins.replay.exemplars import Replay
from cil_lightning.plugins.replay.joint import Joint
from cil_lightning.plugins.replay.reset import Reset
from cil_lightning.plugins.replay.separated_softmax import SeparatedSoftmax
from cil_lightning.plugins.representation.bottleneck import Bottleneck
from cil_lightning.plugins.representation.mixed_pairs import MixedPairs
from cil_lightning.plugins.representation.random_turns import RandomTurns
from cil_lightning.plugins.representation.rotations import FirstRotations, Rotations
from cil_lightning.plugins.representation.stage_head import StageHead
from cil_lightning.plugins.representation.unaugmented import Unaugmented
from cil_lightning.plugins.representation.weight_average import WeightAverage
from cil_lightning.plugins.stream.asymmetric_metric import AsymmetricMetric
from cil_lightning.plugins.stream.diverse_replay import DiverseReplay
from cil_lightning.plugins.stream.interfered_replay import InterferedReplay
from cil_lightning.plugins.stream.projection import AveragedProjection, TaskwiseProjection
from cil_lightning.plugins.stream.repeated_views import RepeatedViews
from cil_lightning.plugins.stream.reservoir_replay import ReservoirReplay
from cil_lightning.plugins.stream.supervised_contrast import SupervisedContrast

PLUGINS: dict[str, type[Plugin]] = {
    "adapter_drift": AdapterDrift,
    "adversarial_drift": AdversarialDrift,
    "alignment": Alignment,
    "anti_collapse": AntiCollapse,
    "asymmetric_metric": AsymmetricMetric,
    "asymmetric_replay": AsymmetricReplay,
    "attended_prompts": AttendedPrompts,
    "averaged_projection": AveragedProjection,
    "balanced_finetuning": BalancedFinetuning,
    "bias_correction": BiasCorrection,
    "binary_distillation": BinaryDistillation,
    "boosting": Boosting,
    "bottleneck": Bottleneck,
    "branch_copies": BranchCopies,
    "calibration": Calibration,
    "contrast": Contrast,
    "dark_replay": DarkReplay,
    "distillation": Distillation,
    "diverse_replay": DiverseReplay,
    "dual_prompts": DualPrompts,
    "elastic_consolidation": ElasticConsolidation,
    "energy_lora": EnergyLora,
    "expansion": Expansion,
    "feature_distillation": FeatureDistillation,
    "feature_translation": FeatureTranslation,
    "first_rotations": FirstRotations,
    "first_task_adapter": FirstTaskAdapter,
    "fisher_merging": FisherMerging,
    "fisher_penalty": FisherPenalty,
    "fixed_old_rows": FixedOldRows,
    "free_subspace_lora": FreeSubspaceLora,
    "frozen_backbone": FrozenBackbone,
    "frozen_norm": FrozenNorm,
    "gaussian_replay": GaussianReplay,
    "generative_replay": GenerativeReplay,
    "head_warmup": HeadWarmup,
    "il2m": Il2m,
    "image_fisher_penalty": ImageFisherPenalty,
    "imprinting": Imprinting,
    "interfered_replay": InterferedReplay,
    "joint": Joint,
    "late_expansion": LateExpansion,
    "learned_drift": LearnedDrift,
    "least_squares_drift": LeastSquaresDrift,
    "less_forget": LessForget,
    "logit_adjustment": LogitAdjustment,
    "margin_ranking": MarginRanking,
    "medoids": Medoids,
    "mixed_pairs": MixedPairs,
    "name_adapter": NameAdapter,
    "name_replay": NameReplay,
    "nca": Nca,
    "new_classes_only": NewClassesOnly,
    "orthogonal_adapters": OrthogonalAdapters,
    "output_penalty": OutputPenalty,
    "path_penalty": PathPenalty,
    "pooled_distillation": PooledDistillation,
    "post_scaling": PostScaling,
    "projected_distillation": ProjectedDistillation,
    "projection_fusion": ProjectionFusion,
    "prompt_pool": PromptPool,
    "prototype_augmentation": PrototypeAugmentation,
    "prototype_selection": PrototypeSelection,
    "pseudo_replay": PseudoReplay,
    "random_turns": RandomTurns,
    "repeated_views": RepeatedViews,
    "replay": Replay,
    "resampling": Resampling,
    "reservoir_replay": ReservoirReplay,
    "reset": Reset,
    "reweighting": Reweighting,
    "rotations": Rotations,
    "semantic_augmentation": SemanticAugmentation,
    "separated_softmax": SeparatedSoftmax,
    "separation": Separation,
    "shared_adapter": SharedAdapter,
    "shared_lora": SharedLora,
    "side_branches": SideBranches,
    "slow_head": SlowHead,
    "slow_learner": SlowLearner,
    "spare_outputs": SpareOutputs,
    "stage_head": StageHead,
    "supervised_contrast": SupervisedContrast,
    "task_adapters": TaskAdapters,
    "task_gates": TaskGates,
    "taskwise_distillation": TaskwiseDistillation,
    "taskwise_projection": TaskwiseProjection,
    "text_lora": TextLora,
    "unaugmented": Unaugmented,
    "weight_aligning": WeightAligning,
    "weight_average": WeightAverage,
    "weighted_drift": WeightedDrift,
}
