"""An index's global dictionary: authorised terms, their synonyms and their narrower terms."""
