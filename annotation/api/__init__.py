"""The admin's routes: codebooks, studies, people, imports and items."""
