package nodepool

// The scripts are part of the launch template's user data, so any change to their text, including
// their comments, rolls the nodes of existing pools.

// signalScript installs the unit that signals CloudFormation whether the node has joined. Its format
// arguments are the region, the stack and the resource.
const signalScript = `#!/bin/bash
# nodeadm starts the kubelet only after this script has ended, so a unit does the waiting.
# It stays enabled until it has signalled, in case a later script reboots the node.
mkdir -p /var/lib/drover
cat > /var/lib/drover/signal <<'END'
PATH=$PATH:/opt/aws/bin
status=1
for _ in $(seq 120); do
  # The kubelet is also healthy while the cluster turns it away. Its certificate shows that it got in.
  if [ -e /var/lib/kubelet/pki/kubelet-server-current.pem ] &&
    curl -fsS --noproxy '*' --max-time 2 http://127.0.0.1:10248/healthz; then
    status=0
    break
  fi
  sleep 5
done
cfn-signal --exit-code "$status" --region %s --stack %s --resource %s
systemctl disable drover-signal.service
END
cat > /etc/systemd/system/drover-signal.service <<'END'
[Service]
ExecStart=/bin/bash /var/lib/drover/signal
[Install]
WantedBy=multi-user.target
END
systemctl enable drover-signal.service
systemctl start --no-block drover-signal.service`

// drainScript installs the unit that drains the node before it is terminated. Its format arguments
// are the region, the cluster's name, the endpoint and the lifecycle hook's name.
//
// It authenticates as the node, which may cordon itself and evict its own pods. It retries until no
// pod is left, including while a disruption budget rejects an eviction. The lifecycle hook enforces
// drain_timeout by terminating the instance. The AMI provides imds, aws, curl and jq.
const drainScript = `
cat > /var/lib/drover/drain <<'END'
set -o pipefail
export AWS_DEFAULT_REGION=%s
cluster=%s endpoint='%s' hook=%s
is_terminating() { [ "$(imds latest/meta-data/autoscaling/target-lifecycle-state)" = Terminated ]; }
call_api() {
  curl -gfsS -m 30 --cacert /etc/kubernetes/pki/ca.crt -H @<(echo "Authorization: Bearer $token") \
    -H "Content-Type: application/${4:-json}" -X "$1" "$endpoint$2" ${3:+-d "$3"}
}
drain_node() {
  token=$(aws eks get-token --cluster-name "$cluster" --output json | jq -er .status.token) &&
    node=$(call_api POST /apis/authentication.k8s.io/v1/selfsubjectreviews '{}' |
      jq -er '.status.userInfo.username | ltrimstr("system:node:")') &&
    call_api PATCH "/api/v1/nodes/$node" '{"spec":{"unschedulable":true}}' merge-patch+json >/dev/null &&
    pods=$(call_api GET "/api/v1/pods?fieldSelector=spec.nodeName=$node,status.phase!=Succeeded,status.phase!=Failed" |
      jq -r '.items[].metadata | select(.annotations["kubernetes.io/config.mirror"] or
        any(.ownerReferences[]?; .kind == "DaemonSet") | not) | .namespace + "/pods/" + .name') || return
  for pod in $pods; do
    call_api POST "/api/v1/namespaces/$pod/eviction" \
      '{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"'"${pod##*/}"'"}}' >/dev/null
  done
  [ -z "$pods" ]
}
until is_terminating || imds latest/meta-data/spot/instance-action; do sleep 5; done 2>/dev/null
until drain_node; do sleep 5; done
until is_terminating; do sleep 5; done
id=$(imds latest/meta-data/instance-id) &&
  group=$(aws ec2 describe-instances --instance-ids "$id" --output json |
    jq -er '.Reservations[].Instances[].Tags | from_entries["aws:autoscaling:groupName"]') &&
  aws autoscaling complete-lifecycle-action --lifecycle-action-result CONTINUE \
    --lifecycle-hook-name "$hook" --auto-scaling-group-name "$group" --instance-id "$id"
END
cat > /etc/systemd/system/drover-drain.service <<'END'
[Service]
ExecStart=/bin/bash /var/lib/drover/drain
Restart=on-failure
RestartSec=30
[Install]
WantedBy=multi-user.target
END
systemctl enable drover-drain.service
systemctl start --no-block drover-drain.service`
