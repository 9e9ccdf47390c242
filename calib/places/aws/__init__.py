"""Plain EC2 instances, which take their pack from S3 and put their results there."""
