from django.urls import path

from annotation.wellbeing import views, waiting

urlpatterns = [
    path("studies/<slug:slug>/wellbeing/", views.settings, name="wellbeing"),
    path("studies/<slug:slug>/wellbeing/time/", views.time_worked, name="active_time"),
    path("studies/<slug:slug>/waiting/", waiting.waiting_for, name="waiting_for"),
    path("studies/<slug:slug>/remind/", waiting.remind, name="remind"),
    path("studies/<slug:slug>/at-work/", views.at_work, name="at_work"),
    path("studies/<slug:slug>/reminders/", views.choose_reminders, name="choose_reminders"),
]
