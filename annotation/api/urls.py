from django.urls import include, path

from annotation.api import codebooks, imports, items, people, studies

study_patterns = [
    path("", studies.OneStudy.as_view(), name="api_study"),
    path("state/", studies.State.as_view(), name="api_study_state"),
    path("codebook/", studies.StudyCodebook.as_view(), name="api_study_codebook"),
    path("files/<str:name>", studies.StudyFile.as_view(), name="api_study_file"),
    path("panel/", people.Panel.as_view(), name="api_panel"),
    path("panel/<int:member_id>/", people.PanelMember.as_view(), name="api_member"),
    path("transcripts/", imports.Transcripts.as_view(), name="api_transcripts"),
    path("ratings/", imports.Ratings.as_view(), name="api_ratings"),
    path("imports/", imports.Imports.as_view(), name="api_imports"),
    path("imports/<int:batch_id>/", imports.OneImport.as_view(), name="api_import"),
    path("imports/<int:batch_id>/mapping/", imports.ImportMapping.as_view(), name="api_import_mapping"),
    path("imports/<int:batch_id>/confirm/", imports.Confirm.as_view(), name="api_import_confirm"),
    path("imports/<int:batch_id>/undo/", imports.Undo.as_view(), name="api_import_undo"),
    path("items/", items.Items.as_view(), name="api_items"),
    path("items/<int:item_id>/", items.OneItem.as_view(), name="api_item"),
    path("items/<int:item_id>/taken-out/", items.TakenOut.as_view(), name="api_taken_out"),
]
urlpatterns = [
    path("codebooks/", codebooks.Codebooks.as_view(), name="api_codebooks"),
    path("codebooks/<str:name>/", codebooks.OneCodebook.as_view(), name="api_codebook"),
    path("people/", people.People.as_view(), name="api_people"),
    path("people/<int:user_id>/", people.Person.as_view(), name="api_person"),
    path("studies/", studies.Studies.as_view(), name="api_studies"),
    path("studies/<slug:slug>/", include(study_patterns)),
]
