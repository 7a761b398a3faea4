# Copy this to offtrail.yaml. docs/config.md explains every key.

# Changes by these are expected. Everyone else's are manual.
pipelines:
  - name: infra
    principal: arn:aws:iam::111122223333:role/ci/terraform-apply
    session: GitHubActions*
    assumed_by: ["repo:acme/infra:ref:refs/heads/main"]

# These act on their own, and count as services.
controllers:
  - name: karpenter
    principal: arn:aws:iam::*:role/KarpenterController-*

# A resource that no entry matches belongs to the team in its tag `team`.
# teams:
#   - {name: payments, resources: ["*:role/orders-*"], namespaces: [shop]}

alerts:
  min_severity: low
  subscriptions:
    - email: security@example.com
    # - {email: payments@example.com, for_teams: [payments]}
    # - {sqs: "arn:aws:sqs:us-east-1:111122223333:siem", format: ocsf}   # OCSF 1.8.0; see docs/ocsf.md

deploy:
  region: us-east-1            # required: the hub's; choose the one that holds your clusters
  # regions: [eu-central-1]    # see docs/accounts.md for these, and for more accounts
  # tags: {owner: security}
