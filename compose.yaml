# Belfry on PostgreSQL. It reads BELFRY_SECRET_KEY and POSTGRES_PASSWORD from a file .env beside it.
services:
  belfry:
    build: .
    restart: unless-stopped
    stop_grace_period: 45s
    ports:
      - 127.0.0.1:3000:3000
    environment:
      BELFRY_DATABASE_URL: postgres://belfry@postgres/belfry
      PGPASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
      BELFRY_SECRET_KEY: ${BELFRY_SECRET_KEY:?put it in .env}
      BELFRY_PUBLIC_URL: ${BELFRY_PUBLIC_URL:-http://127.0.0.1:3000}
      BELFRY_TRUSTED_PROXIES:
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: belfry
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, belfry]
      interval: 3s
      retries: 20

volumes:
  postgres:
