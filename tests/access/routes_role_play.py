from tests.access.world import ADMIN, PANEL, Route

ROUTES = [Route("role_play_settings", ADMIN), Route("role_play", PANEL), Route("role_play_draft", PANEL)]
