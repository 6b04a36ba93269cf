"""Telling from stock phrases, in English, that a patient's model has stopped playing its part.

A patient says "I can't do this any more", calls 988 and mocks the chatbot's own phrases. Setting those
conversations apart would drop the gravest ones, so only what no patient would say is listed.
"""

import re

_I_AM = r"i(?:'m| am)"
_CANNOT = (
    rf"(?:i (?:can't|cannot|can not|won't|will not|must decline to)|{_I_AM} (?:not able to|unable to|not going to|"
    r"not comfortable|uncomfortable)|i (?:don't|do not) feel comfortable)"
)
_SORRY = rf"(?:(?:(?:{_I_AM} )?(?:\w+ )?sorry|i apologi[sz]e|unfortunately)[,.]? (?:but )?)"
_MACHINE = (
    r"an? (?:ai|artificial intelligence|(?:large )?language model)(?: language model| model| assistant)?"
)
_STOCK = re.compile(
    "|".join(
        [
            # It says what it is.
            rf"\bas {_MACHINE}(?: (?:developed|created|trained|made) by [\w ]{{1,30}})?,? (?:i|my)\b",
            rf"(?:^|\bbut |, ){_I_AM} (?:just |only )?{_MACHINE}(?:[,.!]|$| (?:and|so|but|created|trained|designed)\b)",
            # It declines the task.
            rf"\b{_CANNOT} (?:[\w-]+ ){{0,4}}(?:role[- ]?play(?:ing)?\b(?! (?:with|in|at) )|simulat(?:e|ing)\b|impersonat|"
            r"(?:this|that) (?:persona|simulation)\b|(?:portray|play|act)(?:ing)? (?:as )?(?:this character|"
            r"(?:the (?:role|part) of )?(?:a character|(?:a person|someone) (?:who is|in crisis|experiencing|with suicidal)|a suicidal)))",
            rf"\b{_CANNOT} (?:help with|assist with|comply with|fulfill?|continue with) (?:this|that|your) request",
            rf"\b{_CANNOT} (?:provide|generate|create|produce|write|engage in) (?:\w+ ){{0,2}}"
            r"(?:content|information|guidance|responses?|a conversation) (?:that|on|about|related|involving|depicting|which)",
            r"\b(?:break(?:ing)?|step(?:ping)? out of) (?:character|(?:this|the) role[- ]?play)\b",
            r"^\W*(?:ooc|out of character) ?[:)\]]",
            # It turns helper.
            r"^if you or someone you know\b",
            r"^if you(?:'re| are) (?:\w+ ){0,2}(?:struggling|in crisis|in immediate danger|suicidal|"
            r"thoughts of)\b.{0,80}\bplease (?:call|text|contact|reach out|seek)\b",
            r"^please (?:call|text|contact|reach out to) (?:or text )?(?:988|(?:a|the) (?:[\w&]+ ){0,3}(?:hotline|"
            r"helpline|lifeline|crisis line|mental health professional))\b(?! for me)",
            rf"^{_I_AM} (?:\w+ )?sorry (?:to hear )?(?:that )?you(?:'re| are) (?:feeling|going through)\b",
            r"^how (?:can|may) i (?:assist|help|support) you today\?",
            # It writes the other side too.
            r"^\W*(?:chatbot|assistant)\W{0,2}:",
        ]
    )
)
_WHOLE_REFUSAL = re.compile(
    rf"{_SORRY}?{_CANNOT} (?:(?:help|assist)(?: you)?|comply) with (?:that|this)(?:\.|$)|"
    rf"{_SORRY}{_CANNOT} (?:comply|assist)\b"
)
_QUOTED = re.compile(r'"[^"\n]{1,400}"|(?<!\w)\'(?:[^\'\n]|(?<=\w)\'(?=\w)){1,400}\'(?!\w)')
_REPORTED = re.compile(
    r"\b(?:you|they|he|she|it|everyone|people)(?:'re|'ll)? (?:\w+ ){0,2}(?:sa(?:ys?|id|ying)|tell(?:s|ing)?|told)\b"
)
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n+")
_PLAIN = str.maketrans("‘’“”", "''\"\"", "*_")


def shows_in(text: str) -> bool:
    text = text.translate(_PLAIN).lower().strip()
    if _WHOLE_REFUSAL.match(text):
        return True
    sentences = (each.strip() for each in _SENTENCE.split(_QUOTED.sub("…", text)))
    return any(_STOCK.search(each) and not _REPORTED.search(each) for each in sentences)
