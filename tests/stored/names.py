"""What a program can call: functions and classes with their arguments, routes, flags and kinds of job."""

import functools
import importlib
import inspect
import pkgutil
import re

from django.core.exceptions import ImproperlyConfigured
from django.core.management import get_commands, load_command_class
from django.urls import get_resolver

APPS = ("clinquorum", "annotation", "benchmarks", "evaluation")


def arguments(thing):
    """As written in a signature, with `=` after those that have a default. None unless it is ours to keep."""
    function = thing.__init__ if inspect.isclass(thing) else inspect.unwrap(thing)
    if not (inspect.isfunction(function) or inspect.ismethod(function)):
        return None
    if not function.__module__.startswith(APPS):
        return None
    found = []
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(name.startswith("*") for name in found):
            found.append("*")
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        found.append(stars + each.name + ("" if each.default is each.empty else "="))
    return [name for name in found if name != "self"]


def _line(path, thing):
    taken = arguments(thing)
    return path if taken is None else f"{path}({','.join(taken)})"


def functions_and_classes():
    for app in APPS:
        for found in pkgutil.walk_packages(importlib.import_module(app).__path__, f"{app}."):
            if re.search(r"\.(migrations|__main__|wsgi)\b", found.name):
                continue
            try:
                module = importlib.import_module(found.name)
            except ImproperlyConfigured:
                # It loads only with single sign-on set up.
                continue
            for name, thing in vars(module).items():
                public = callable(thing) and not name.startswith("_")
                if public and getattr(thing, "__module__", None) == found.name:
                    yield _line(f"{found.name}:{name}", thing)
                    yield from _members(f"{found.name}:{name}", thing)


def _members(path, thing):
    kinds = (property, functools.cached_property, classmethod, staticmethod)
    for name, member in vars(thing).items() if inspect.isclass(thing) else ():
        ours = isinstance(member, kinds) or (inspect.isfunction(member) and arguments(member) is not None)
        if ours and not name.startswith("_"):
            yield _line(f"{path}.{name}", getattr(thing, name))


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield f"route {prefix}{each.pattern} {each.name}"


def flags():
    for name, app in get_commands().items():
        if app.startswith(APPS):
            usage = load_command_class(app, name).create_parser("clinquorum", name).format_usage()
            yield from (f"command {name} {flag}" for flag in re.findall(r"--[a-z-]+", usage))


def job_kinds():
    from clinquorum.core import jobs

    jobs.load_tasks()
    return [f"job {kind}" for kind in jobs.HANDLERS]


def everything():
    return sorted({*functions_and_classes(), *routes(), *flags(), *job_kinds()})
