blueprint:
  name: oddcam alerts on a phone
  description: >-
    Sends each alert to the Android or iOS app, with its picture. A tap opens the event in oddcam,
    at the public_url of oddcam's config.
  domain: automation
  homeassistant:
    min_version: 2024.11.0
  input:
    phone:
      name: Phone
      selector:
        device:
          filter:
            integration: mobile_app
    cameras:
      name: Cameras
      description: Leave it empty for all of them, including later ones.
      default: []
      selector:
        device:
          multiple: true
          filter:
            integration: mqtt
            model: oddcam
    notices:
      name: Notices
      description: Also tell when a camera goes offline or blind, and when it is back.
      default: true
      selector:
        boolean:
    topic:
      name: MQTT topic
      description: The topic in oddcam's config.
      default: oddcam
      selector:
        text:

mode: queued
max: 200

trigger_variables:
  topic: !input topic

# Not the event entity: one that changes while Home Assistant starts triggers nothing.
triggers:
  - trigger: mqtt
    topic: "{{ topic }}/+/event"
  - trigger: mqtt
    topic: "{{ topic }}/+/notice"
    enabled: !input notices
  - trigger: mqtt
    topic: "{{ topic }}/notice"
    enabled: !input notices

variables:
  cameras: !input cameras
  picture: >-
    {% set device = (topic ~ '_' ~ trigger.payload_json.camera)
         | regex_replace('[^a-zA-Z0-9_-]', '_') %}
    {% for image in integration_entities('mqtt') | select('match', 'image[.]')
         if ('mqtt', device) in (device_attr(image, 'identifiers') or []) %}
    {{ image }}
    {% endfor %}

conditions:
  - "{{ not cameras or not trigger.payload_json.camera or device_id(picture) in cameras }}"

actions:
  - domain: mobile_app
    type: notify
    device_id: !input phone
    title: "oddcam{{ ': ' ~ trigger.payload_json.camera_name if trigger.payload_json.camera }}"
    message: "{{ trigger.payload_json.reason[:1] | upper }}{{ trigger.payload_json.reason[1:] }}"
    data:
      image: "{{ '/api/image_proxy/' ~ picture if picture and trigger.payload_json.picture }}"
      url: "{{ trigger.payload_json.link }}" # iOS
      clickAction: "{{ trigger.payload_json.link }}" # Android
      # A message that comes twice replaces itself.
      tag: "oddcam-{{ trigger.payload_json.id }}"
      alert_once: true
      group: oddcam
      channel: oddcam
      # Or Android holds it back while the phone sleeps.
      priority: high
      ttl: 0
