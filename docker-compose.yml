# Postgres, Prefect, MLflow and the windtwin worker. See docs/service.md.
# Neither UI has a login, so both are published on 127.0.0.1 only.
name: windtwin

x-windtwin: &windtwin
  build: .
  init: true
  restart: unless-stopped

x-no-telemetry: &no-telemetry
  DO_NOT_TRACK: "1"
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"
  PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
  PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS: "false"
  PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
  MLFLOW_DISABLE_TELEMETRY: "true"
  MLFLOW_MODEL_CATALOG_URI: ""
  MLFLOW_DISABLE_AGENT_HINT: "true"
  MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"

x-patience: &patience
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 120s

services:
  postgres:
    image: postgres:15.14-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: windtwin
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?choose a password, for example in .env}
      POSTGRES_DB: prefect
    configs:
      - source: mlflow-database
        target: /docker-entrypoint-initdb.d/mlflow.sql
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *patience
      # Over TCP, since the server that runs the first-time scripts listens on a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, windtwin]

  prefect:
    <<: *windtwin
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      <<: *no-telemetry
      PGPASSWORD: *password
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://windtwin@postgres:5432/prefect
      PREFECT_SERVER_REGISTER_BLOCKS_ON_START: "false"
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1
      PREFECT_UI_STATIC_DIRECTORY: /tmp/prefect-ui
    ports:
      - 127.0.0.1:4200:4200
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]

  mlflow:
    <<: *windtwin
    command:
      - mlflow
      - server
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --backend-store-uri=postgresql+psycopg2://windtwin@postgres:5432/mlflow
      - --artifacts-destination=/artifacts
      - --allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*
    environment:
      <<: *no-telemetry
      PGPASSWORD: *password
    ports:
      - 127.0.0.1:5000:5000
    volumes:
      - artifacts:/artifacts
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]

  worker:
    <<: *windtwin
    command: [windtwin, serve]
    user: ${WINDTWIN_USER:-1000:1000}
    environment:
      <<: *no-telemetry
      PREFECT_API_URL: http://prefect:4200/api
      MLFLOW_TRACKING_URI: http://mlflow:5000
      # As the browser sees them, for the links between the two UIs.
      PREFECT_UI_URL: http://127.0.0.1:4200
      WINDTWIN_MLFLOW_UI_URL: http://127.0.0.1:5000
      PREFECT_RUNNER_SERVER_ENABLE: "true"
      PREFECT_RUNNER_SERVER_HOST: 127.0.0.1
      PREFECT_RUNNER_SERVER_PORT: "8080"
    volumes:
      - ${WINDTWIN_WORKSPACE:-.}:/workspace
    depends_on:
      prefect: { condition: service_healthy }
      mlflow: { condition: service_healthy }
    healthcheck:
      <<: *patience
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/health')"]

configs:
  mlflow-database:
    content: CREATE DATABASE mlflow;

volumes:
  postgres:
  artifacts:
