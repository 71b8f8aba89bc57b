"""Lattice's routes, in its shapes."""

from fastapi import APIRouter

from lakegraph.service.service import Service


def router(service: Service) -> APIRouter:
    return APIRouter(prefix="/api", tags=["Lattice"])
