from django.urls import path

from evaluation.personas import views

urlpatterns = [
    path("personas/", views.personas, name="personas"),
    path("personas/new/", views.persona, name="new_persona"),
    path("personas/<int:persona_id>/", views.persona, name="persona"),
    path("personas/<int:persona_id>/delete/", views.delete, name="delete_persona"),
    path("personas/tries/<int:tryout_id>/", views.tryout, name="tryout"),
    path("personas/tries/", views.terms, name="tryout_terms"),
    path("personas/freeze/", views.freeze, name="freeze_personas"),
    path("personas/built-in/", views.run_built_in, name="run_built_in_personas"),
]
