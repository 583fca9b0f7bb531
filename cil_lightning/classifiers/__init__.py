"""Decision rules over the features of a trained network, by the names that `classifiers` uses."""

from cil_lightning.classifiers.analytic import Analytic
from cil_lightning.classifiers.branch_choice import LeastEntropy, RefinedBranch
from cil_lightning.classifiers.calibrated_mean import CalibratedMean
from cil_lightning.classifiers.class_names import ClassNames
from cil_lightning.classifiers.class_ridge import ClassRidge
from cil_lightning.classifiers.fecam import Fecam
from cil_lightning.classifiers.gaussian import Gaussian
from cil_lightning.classifiers.head import CorrectedHead, TurnedHead, UncorrectedHead
from cil_lightning.classifiers.kernel_ridge import KernelRidge
from cil_lightning.classifiers.mahalanobis import Mahalanobis
from cil_lightning.classifiers.names_and_images import NamesAndImages
from cil_lightning.classifiers.nearest_mean import NearestMean
from cil_lightning.classifiers.random_ridge import RandomRidge
from cil_lightning.classifiers.subspace_means import SubspaceMeans
from cil_lightning.core.classifier import Classifier

CLASSIFIERS: dict[str, type[Classifier]] = {
    "analytic": Analytic,
    "calibrated_mean": CalibratedMean,
    "class_names": ClassNames,
    "class_ridge": ClassRidge,
    "fecam": Fecam,
    "gaussian": Gaussian,
    "head": CorrectedHead,
    "head_uncorrected": UncorrectedHead,
    "kernel_ridge": KernelRidge,
    "least_entropy": LeastEntropy,
    "mahalanobis": Mahalanobis,
    "names_and_images": NamesAndImages,
    "nearest_mean": NearestMean,
    "random_ridge": RandomRidge,
    "refined_branch": RefinedBranch,
    "subspace_means": SubspaceMeans,
    "turned_head": TurnedHead,
}
