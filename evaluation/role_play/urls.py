from django.urls import path

from evaluation.role_play import admin_views, views

urlpatterns = [
    path("studies/<slug:slug>/role-play/", admin_views.settings, name="role_play_settings"),
    path("studies/<slug:slug>/patient/", views.chat, name="role_play"),
    path("studies/<slug:slug>/patient/draft/", views.draft, name="role_play_draft"),
]
