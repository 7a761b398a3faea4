// Package kubeconfig reaches a cluster as kubectl would. It is apart from package live so that no function links client-go.
package kubeconfig

import (
	"fmt"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"offtrail/internal/model/resource"
	"offtrail/internal/source/live"
)

// Open returns the server of one of the user's contexts, and the cluster that the context's own words show it to be, if they do.
func Open(name string) (server live.Server, cluster resource.Cluster, _ error) {
	all, err := clientcmd.NewDefaultClientConfigLoadingRules().Load()
	if err != nil {
		return server, cluster, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if all.Contexts[name] == nil {
		return server, cluster, fmt.Errorf("the kubeconfig has no context %s; 'kubectl config get-contexts' lists them", name)
	}
	settings, err := clientcmd.NewDefaultClientConfig(*all, &clientcmd.ConfigOverrides{CurrentContext: name}).ClientConfig()
	if err == nil {
		server.URL = settings.Host
		server.Client, err = rest.HTTPClientFor(settings)
	}
	if err != nil {
		return server, cluster, fmt.Errorf("context %s: %w", name, err)
	}
	return server, clusterNamed(all.Contexts[name].Cluster), nil
}

// clusterNamed reads the names that the AWS CLI and eksctl give.
func clusterNamed(name string) resource.Cluster {
	if strings.HasPrefix(name, "arn:") {
		return resource.ParseCluster(name)
	}
	if parts := strings.Split(name, "."); len(parts) == 4 && strings.HasSuffix(name, ".eksctl.io") {
		return resource.Cluster{Name: parts[0], Region: parts[1]}
	}
	return resource.Cluster{}
}
