"""Saving, deleting and freezing written personas."""

from collections.abc import Collection, Mapping, Sequence

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet

from benchmarks.content.header import PERSONAS, Credits, Section
from benchmarks.content.items import Item
from benchmarks.content.versions import next_version
from benchmarks.freezing.plain import freeze_items
from benchmarks.models import Erasure, Release
from benchmarks.outside import personas
from benchmarks.outside.importing import ID, SHARED_COLUMNS
from benchmarks.releases import queries as releases
from clinquorum.core import audit
from clinquorum.core.access import Actor, require
from clinquorum.core.errors import Forbidden, Invalid, Refusal
from clinquorum.core.files.names import quoted
from clinquorum.core.roles import Permission
from evaluation.models import Persona, PersonaVersion, Tryout
from evaluation.personas import queries

NAME, BUILT_IN, WRITTEN = "Name", "built-in-personas", "Written personas"
MOST_FIELDS, LONGEST = 100, 20_000
MODEL_WRITTEN = (
    "The built-in personas are synthetic. A model wrote them, and no clinician has validated them."
)


@transaction.atomic
def save(
    *, actor: Actor, fields: Mapping[str, str], after: PersonaVersion | None = None, source: str = ""
) -> PersonaVersion:
    """A change is a new version, which follows `after` or is refused. Without that it is a new persona."""
    require(actor, Permission.WRITE_PERSONAS)
    if after and not queries.readable(actor).filter(pk=after.persona_id).exists():
        raise Refusal("This persona has been deleted. Save it again to keep it as a new one.")
    tidy = {name: text.replace("\r\n", "\n").strip() for name, text in fields.items()}
    tidy[NAME] = " ".join(tidy.get(NAME, "").split())
    version = PersonaVersion(fields=[list(pair) for pair in tidy.items()], actor=actor)
    if after and after.filled == version.filled:
        return after
    _check(version, Persona.objects.exclude(pk=after.persona_id) if after else Persona.objects.all())
    version.digest = _item(version.filled).seal().text_sha256
    if Erasure.objects.filter(digest__in=[version.digest, source]).exists():
        raise Refusal("This persona has been erased here, so it cannot be saved again.")
    version.persona = after.persona if after else Persona.objects.create(author=actor, source=source)
    version.number = after.number + 1 if after else 1
    try:
        version.save()
    except IntegrityError:
        raise Refusal("Someone else saved this persona at the same moment. Save it again.") from None
    audit.record(actor, "persona.saved", version.persona, version=version.number)
    return version


def may_delete(actor: Actor, persona: Persona) -> bool:
    """Its author may, until someone else has worked on it."""
    if actor is None or actor.can(Permission.CURATE_RELEASES):
        return True
    return not persona.versions.exclude(actor=actor).exists()


@transaction.atomic
def delete(*, actor: Actor, persona: Persona) -> None:
    """Releases that hold it keep it."""
    require(actor, Permission.WRITE_PERSONAS)
    if not may_delete(actor, persona):
        raise Forbidden("Others have worked on this persona, so only an admin can delete it.")
    _remove(actor, Persona.objects.filter(pk=persona.pk))


def erase(*, actor: Actor, digests: Collection[str]) -> None:
    """Those that an erased item was frozen from, or that were copied from it."""
    require(actor, Permission.MANAGE_STUDIES)
    frozen = PersonaVersion.objects.filter(digest__in=digests).values("persona")
    _remove(actor, Persona.objects.filter(Q(pk__in=frozen) | Q(source__in=set(digests) - {""})))


def freeze(
    *,
    actor: Actor,
    name: str,
    version: str,
    written: Sequence[PersonaVersion],
    built_in: Collection[str] = (),
) -> Release:
    require(actor, Permission.CURATE_RELEASES)
    shipped = [fields for each, fields in personas.built_in().items() if each in built_in]
    if not (written or shipped):
        raise Refusal("Tick at least one persona.")
    here = f"Personas written in ClinQuorum's editor, which asks for made-up people: {len(written):,}."
    origin = [here] * bool(written) + [f"Built in: {len(shipped)}. {MODEL_WRITTEN}"] * bool(shipped)
    return freeze_items(
        actor=actor,
        name=name,
        version=version,
        kind=PERSONAS,
        credits=Credits(WRITTEN if written else "Built-in personas"),
        items=[_item(fields) for fields in (*(each.filled for each in written), *shipped)],
        columns=(ID, *SHARED_COLUMNS),
        datasheet=[Section("Where it comes from", tuple(origin)), personas.SIMULATED],
    )


def add_built_in(*, actor: Actor) -> Release:
    """Their release, made if there is none. They are the product's own, so staff may do this."""
    require(actor, Permission.START_RUNS)
    shipped, versions = personas.built_in(), releases.versions_of(BUILT_IN)
    hashes = [_item(fields).seal().text_sha256 for fields in shipped.values()]
    for release in versions:
        held = release.items.order_by("position").values_list("text_sha256", flat=True)
        if not release.retracted and list(held) == hashes:
            return release
    if actor and versions:
        # An admin retracted it, or has used its name.
        require(actor, Permission.CURATE_RELEASES)
    version = next_version([release.version for release in versions])
    release = freeze(actor=None, name=BUILT_IN, version=version, written=[], built_in=shipped)
    audit.record(actor, "personas.added", release)
    return release


def _check(version: PersonaVersion, others: QuerySet[Persona]) -> None:
    filled = version.filled
    if not 0 < len(filled.get(NAME, "")) <= personas.LONGEST_NAME:
        raise Invalid({NAME: f"Give a made-up name of up to {personas.LONGEST_NAME} characters."})
    taken = [*personas.built_in(), *(each.name for each in queries.newest(others))]
    if version.name.casefold() in map(str.casefold, taken):
        raise Invalid({NAME: f"Another persona is called {quoted(version.name)}. Choose another name."})
    if len(filled) < 2:
        raise Refusal("Say something about the patient besides a name.")
    if len(version.fields) > MOST_FIELDS or sum(len(n) + len(text) for n, text in version.fields) > LONGEST:
        raise Refusal(f"A persona has at most {MOST_FIELDS} fields and {LONGEST:,} characters.")


def _item(fields: Mapping[str, str]) -> Item:
    return Item(fields[NAME], {}, {"messages": [], "metadata": dict(fields)})


def _remove(actor: Actor, which: QuerySet[Persona]) -> None:
    for persona in which:
        Tryout.objects.filter(version__persona=persona).update(version=None, messages=[], cause="")
        audit.record(actor, "persona.deleted", persona)
        persona.delete()
