"""`/api/v1/drafts`."""

from fastapi import APIRouter

from lakegraph.service.service import Service


def router(service: Service) -> APIRouter:
    return APIRouter(prefix="/api/v1", tags=["Write-back"])
