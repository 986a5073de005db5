"""Functions that steps can use, once their source is uncommented in wf.config.json.

Try one with: wf cap call local.word_count --input '{"text": "one two"}'
"""

from wf_authoring import node


@node(idempotent=True)
def word_count(text: str) -> int:
    """Count the words in a text."""
    return len(text.split())


registry = [word_count]
