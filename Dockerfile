FROM node:22-bookworm-slim AS node

FROM python:3.12-slim-bookworm AS build
# The wheel's build hook runs npm to make the web app.
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm && python -m venv /opt/lakegraph
WORKDIR /source
COPY . .
# The hook only warns if the web app fails to build, so that is checked.
RUN /opt/lakegraph/bin/pip install --no-cache-dir . \
    && test -f /opt/lakegraph/lib/python3.12/site-packages/lakegraph/_knowledge/web/dist/index.html

FROM python:3.12-slim-bookworm
RUN useradd --uid 10001 --create-home lakegraph && install -d -o lakegraph -m 0700 /data
COPY --from=build /opt/lakegraph /opt/lakegraph
ENV PATH=/opt/lakegraph/bin:$PATH LAKEGRAPH_DATA_DIR=/data LAKEGRAPH_LOG_FORMAT=json
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=120s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["lakegraph"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
