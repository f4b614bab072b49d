"""The default method: a pretrained detector finds people, and their motion describes them."""
