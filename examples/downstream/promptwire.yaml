filters: [hex-ids, timestamps]
