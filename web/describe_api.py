"""Prints the OpenAPI description that the web app's types are made from."""

import json

from lakegraph.server.app import create_app
from lakegraph.server.state.service import Service
from lakegraph.settings import Settings

print(json.dumps(create_app(Service(Settings())).openapi()))
