services:
  oddcam:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    # With a config file, use this command and the first commented volume.
    # command: [watch, /config/site.yaml, --listen, 0.0.0.0]
    environment:
      TZ: ${TZ:?set TZ to the cameras' time zone, such as Europe/Berlin}
    env_file:
      - path: secrets.env
        required: false
    ports:
      - "8750:8750"
    volumes:
      - data:/data
      - cache:/cache
      # - ./config:/config:ro
      # - /media/frigate/recordings:/recordings:ro
    init: true
    stop_grace_period: 30s # each camera saves its model
    restart: unless-stopped

volumes:
  data:
  cache:
