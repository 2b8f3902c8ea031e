# Build from the top of the repository: docker build -f deploy/Dockerfile -t oddcam .
FROM python:3.14-slim

RUN --mount=type=bind,target=/source \
    pip install --no-cache-dir /source \
    && useradd --uid 1000 oddcam \
    && install -d -o oddcam -m 0700 /data /cache

USER 1000
ENV STATE_DIRECTORY=/data HF_HOME=/cache PYTHONUNBUFFERED=1
WORKDIR /data
VOLUME ["/data", "/cache"]
EXPOSE 8750

ENTRYPOINT ["oddcam"]
CMD ["watch", "--listen", "0.0.0.0"]
