beaten = "file"
