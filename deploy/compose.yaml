# See docs/deployment.md. Set DOMAIN and POSTGRES_PASSWORD in a file `.env` beside this one, with any other setting.
name: clinquorum

x-app: &app
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  init: true
  volumes: ["data:/data"]
  env_file: .env
  environment:
    CLINQUORUM_URL: https://${DOMAIN:?the name at which people reach it}
    DATABASE_URL: postgres://clinquorum:${POSTGRES_PASSWORD:?letters and digits}@postgres/clinquorum?sslmode=disable
    CELERY_BROKER_URL: redis://redis:6379/0
    EMAIL_URL: ${EMAIL_URL:-}

services:
  web:
    <<: *app
    command: [serve, --host, 0.0.0.0, --no-worker, --processes, "2"]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_started}
    healthcheck:
      # Not urllib, which would ask any HTTP_PROXY that Docker passes in.
      test:
        - CMD
        - python
        - -c
        - >-
          import http.client, sys; web = http.client.HTTPConnection('127.0.0.1', 8000, timeout=8);
          web.request('GET', '/healthz?only=database'); sys.exit(web.getresponse().status != 200)
      interval: 10s
      start_period: 5m

  worker:
    <<: *app
    command: [worker]
    deploy: {replicas: 2}
    depends_on:
      web: {condition: service_healthy}

  postgres:
    image: postgres:15
    restart: unless-stopped
    volumes: ["postgres:/var/lib/postgresql/data"]
    environment:
      POSTGRES_USER: clinquorum
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, clinquorum]
      interval: 5s

  # It keeps nothing on disk, since a lost message is sent again.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

  proxy:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${DOMAIN}", --to, "web:8000"]
    # Or Caddy would look for the web server through that proxy.
    environment: {NO_PROXY: web, no_proxy: web}
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]

volumes:
  data:
  postgres:
  certificates:
