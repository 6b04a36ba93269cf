"""A clinician plays the patient with an unnamed chatbot, and the conversation becomes an item."""
