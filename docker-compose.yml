# Neo4j for Tubegraph. Choose a password of at least 8 characters, without a slash:
#
#   export NEO4J_PASSWORD=...
#   docker compose up --detach --wait
#   tubegraph annotate VIDEOS --graph bolt://localhost:7687
#
# Neo4j Browser is then at http://localhost:7474. The first start stores the password in the volume, and later starts
# need the same one. Every `docker compose` command needs the variable, `down` too.
services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to a password of at least 8 characters}"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_memory_heap_max__size: 1G
      NEO4J_server_memory_pagecache_size: 1G
    volumes:
      - data:/data
    healthcheck:
      test: ["CMD-SHELL", "NEO4J_USERNAME=neo4j NEO4J_PASSWORD=\"$${NEO4J_AUTH#neo4j/}\" cypher-shell 'RETURN 1'"]
      interval: 10s
      timeout: 15s
      retries: 12
      start_period: 20s

volumes:
  data:
