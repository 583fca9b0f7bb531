from cil_lightning.config.roles import ROLES
from cil_lightning.config.settings import Settings
from tests.support import settings_of

KEYS = [key for keys in ROLES.values() for key in keys]


def test_every_section_has_a_role_and_every_role_is_of_a_real_key():
    assert len(KEYS) == len(set(KEYS)) and not Settings.model_fields.keys() - set(KEYS)
    settings = settings_of()
    for key in set(KEYS) - {"format_version", "experiment", "class_order"}:  # a field of the file, and two groups
        section, _, name = key.rpartition(".")
        assert name in type(getattr(settings, section) if section else settings).model_fields, key
