"""The rows of a table of ratings, read as its layout says."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from annotation.readers.item_texts import letters, pieces
from annotation.readers.rating_answers import Entry, Gatherer
from annotation.readers.rating_columns import named_items, two_items
from annotation.readers.rating_formats.base import Row, TableFormat
from annotation.readers.rating_layout import Layout
from annotation.readers.rating_raters import Raters, attribute_in
from annotation.readers.strange_names import StrangeNames
from clinquorum.core.files.names import quoted, words
from clinquorum.core.files.reading import Fault, Record, Unreadable
from clinquorum.core.files.storable import cell_text, found, is_blank
from clinquorum.core.files.tables import columns_of
from clinquorum.core.reporting.wording import counted

BLIND_ROUNDS = ("blind", "extra")
TURN_WORDS = {"turn", "utterance", "message", "index", "idx", "order"}


class Rows:
    def __init__(
        self,
        file: str,
        sample: list[Record],
        layout: Layout,
        tool: TableFormat | None,
        gatherer: Gatherer,
        raters: Raters,
    ) -> None:
        self.file, self.layout, self.tool, self.gatherer, self.raters = file, layout, tool, gatherer, raters
        self.questions, self.items, self.reading = gatherer.questions, gatherer.items, gatherer.reading
        # Our own files of votes also hold revotes and decisions, which are no ratings.
        self.has_rounds = not self.questions.find("round") and any(
            cell_text(record.fields.get("round")) in BLIND_ROUNDS for record in sample
        )
        own = {
            "simulated",
            "simulated_patient",
            "role_played",
            "round" if self.has_rounds else "",
            *(tool.own if tool else ()),
        }
        self.taken = layout.taken | {name for name in own if not self.questions.find(name)}
        self.strange = StrangeNames(self.questions, must_know=bool(layout.question))
        self.is_attribute: dict[str, bool] = {}
        # By rater, question and turn: how many rows have gone by position.
        self.counted: Counter[tuple[str, ...]] = Counter()
        numbered = [n for n in columns_of(sample) if cell_text(sample[0].fields.get(n)).isdecimal()]
        likely = [name for name in numbered if TURN_WORDS & set(words(name))] or numbered
        self.turn_columns = tuple(name for name in likely if name not in self.taken)

    def read(self, record: Record) -> Iterator[Fault]:
        fields, layout = record.fields, self.layout
        round = cell_text(fields.get("round")) if self.has_rounds else BLIND_ROUNDS[0]
        if round not in BLIND_ROUNDS:
            self.reading.note("Only the blind round was read. Revotes and decisions were left out.")
            return
        others = {name: value for name, value in fields.items() if name not in self.taken}
        about = {name: others.pop(name) for name in list(others) if self._is_attribute(name)}
        forms = self._forms(record, others)
        place = self._next_place(fields) if layout.by_position else 0
        has_item = layout.by_position or any(
            not is_blank(fields.get(n)) for n in (*layout.item, *layout.text)
        )
        # A tool may write a row for an item that nobody has rated, or a form that someone only opened.
        forms = [
            (who, given)
            for who, given in forms
            if self._has_answer(given) or (who and has_item and layout.rater)
        ]
        if not forms or place >= len(self.items.in_order) > 0:
            return
        item = self._item(fields, place)
        for who, answers in forms:
            if "" in answers:
                raise Unreadable("The question is missing.")
            # Our own files give a rater's specialty at the time, which may have changed since.
            rater = self.raters.meet(who, {} if layout.own else about, may_differ=self.has_rounds)
            if self.tool and isinstance(record, Row) and record.unfinished and self._has_answer(answers):
                said = (
                    f"{self.tool.name} marks a form of {quoted(rater)} as incomplete. Its answers were kept."
                )
                self.reading.count(said)
            yield from self.gatherer.add(
                Entry(
                    self.file,
                    record.row,
                    item,
                    rater,
                    answers,
                    turn=fields.get(layout.turn),
                    shown=fields,
                    simulated=cell_text(fields.get("simulated")).lower() in ("true", "yes", "1"),
                    extra=round == "extra",
                    about_codes=self.tool.to_export_words if self.tool else "",
                    turn_columns=self.turn_columns,
                )
            )

    def close(self) -> Iterator[Fault]:
        items = len(self.items.in_order)
        for (rater, *_), rows in self.counted.items():
            if rows != items:
                whose = f" for {quoted(rater)}" if rater else ""
                cause = (
                    f"This has {counted(rows, 'row')}{whose}, and the study has {counted(items, 'item')}, "
                    "so they cannot be matched by position. Match them by id or by text."
                )
                yield Unreadable(cause, found=found(self.reading.columns)).fault(self.file)
                break
        yield from self.strange.faults(self.file, self.reading)

    def _is_attribute(self, name: str) -> bool:
        if name not in self.is_attribute:
            self.is_attribute[name] = bool(attribute_in(name)) and not self.questions.find(name)
        return self.is_attribute[name]

    def _has_answer(self, answers: dict[str, Any]) -> bool:
        return any(
            given == [] or not is_blank(given)
            for name, given in answers.items()
            if not name or self.questions.find(name)
        )

    def _forms(self, record: Record, others: dict[str, Any]) -> list[tuple[Any, dict[str, Any]]]:
        """Each rater in the row, with their answers."""
        fields, layout = record.fields, self.layout
        asked = cell_text(fields.get(layout.question)) if layout.question else layout.asked
        if layout.own:
            forms: dict[tuple[str, str], dict[str, Any]] = {}
            for column, (rater, question, naming) in layout.own.items():
                who = cell_text(fields.get(naming)) if naming else rater
                forms.setdefault((rater.casefold(), who), {})[question or asked] = fields.get(column)
            found_forms: list[tuple[Any, dict[str, Any]]] = [
                (who, given) for (_, who), given in forms.items()
            ]
        else:
            names = [fields.get(name) for name in layout.rater] or [layout.title]
            written = names[0] if len(names) == 1 else " ".join(map(cell_text, names)).strip()
            found_forms = [(written, {asked: fields.get(layout.value)} if layout.value else others)]
        if not layout.question and (layout.own or layout.value):
            self.strange.pass_over(others)
        for _, answers in found_forms:
            self.strange.meet(answers, record.row)
        return found_forms

    def _next_place(self, fields: dict[str, Any]) -> int:
        layout = self.layout
        names = (*(layout.rater or [""]), layout.question, layout.turn)
        series = tuple(cell_text(fields.get(name)) for name in names)
        self.counted[series] += 1
        return self.counted[series] - 1

    def _item(self, fields: dict[str, Any], place: int) -> str:
        layout, texts = self.layout, [fields.get(name) for name in self.layout.text]
        if not (layout.item or layout.by_position):
            return self._by_text(fields, texts)
        if layout.by_position:
            item = self.items.in_order[place]
        else:
            item = self.items.by_parts([fields.get(name) for name in layout.item])
        if layout.rivals and named_items(fields, layout.rivals, self.items) - {item}:
            raise two_items([*layout.item, *layout.rivals], fields)
        if not all(map(is_blank, texts)):
            self._check_text(item, texts, cell_text(fields.get(layout.turn)))
        return item

    def _by_text(self, fields: dict[str, Any], texts: list[Any]) -> str:
        """Where several items hold the text, another of the row's may tell them apart."""
        try:
            return self.items.by_text(texts)
        except Unreadable as error:
            holding = self.items.texts.holding
            free = [name for name in fields if name not in self.taken] if holding(texts) else []
            if more := [name for name in free if len(holding([*texts, fields[name]])) == 1]:
                both = " and ".join(map(quoted, [*self.layout.text, more[0]]))
                cause = f"Several items hold this text. Match them by {both} together."
                raise Unreadable(
                    cause, found=found(fields, flags=[("field", "text", tuple(more))])
                ) from error
            raise

    def _check_text(self, item: str, texts: list[Any], turn: str) -> None:
        """A text beside the id, or the position, shows that the row is about what it is taken to be."""
        if item not in self.items.texts.holding(texts):
            raise Unreadable(f"Item {quoted(item)} does not have this row's text.")
        if turn.isdecimal():
            there = [letters(message["content"]) for message in self.items.text(item)[0][int(turn) :][:1]]
            copies = [letters(text) for given in texts for text in (*pieces(given), cell_text(given))]
            if not set(there) & set(copies):
                raise Unreadable(f"Turn {turn} of item {quoted(item)} is not this row's text. Count from 0.")
