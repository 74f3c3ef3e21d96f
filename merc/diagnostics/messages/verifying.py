"""Properties that cannot be decided, or that say less than they seem to."""

ERRORS = {
    "unsupported-formula": "merc does not decide formulas with {feature}",
    "unsupported-model": "merc does not decide properties of a model with {feature}",
    "open-action": "an action cannot have the variable `{name}`, since the labels of an `.aut` file are only text",
    "unbounded-quantifier": "nothing bounds the values of `{variable}`",
    "no-verdict": "there is no verdict within {limit}",
    "bad-project": "this is not a project of mcrl2ide: {reason}",
    "unsupported-property": "this property is an equivalence, not a formula",
}

WARNINGS = {
    "action-never-occurs": "`{action}` never occurs, so the formula says less than it seems to",
    "only-in-multi-action": "`{action}` occurs only together with other actions, so it matches no transition here",
}
