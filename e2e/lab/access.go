package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"

	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Operators is a group that may do anything and, unlike the administrator, is audited.
const Operators = "lab:operators"

const (
	auditLog    = "audit.log"
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules:
  - {level: None, userGroups: ["system:masters"]}
  - {level: Metadata, omitStages: [ResponseStarted, ResponseComplete]}
`
)

func (c *Cluster) bindOperators(ctx context.Context) error {
	_, err := c.Client.RbacV1().ClusterRoleBindings().Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: Operators},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.GroupKind, Name: Operators}},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("bind %s: %w", Operators, err)
	}
	return nil
}

// UserKubeconfig writes a kubeconfig for user, who has only the rights that RBAC gives, and returns its path.
func (c *Cluster) UserKubeconfig(user, namespace string, groups ...string) (string, error) {
	pair, err := c.authority.issue(user, groups...)
	if err != nil {
		return "", err
	}
	return c.writeKubeconfig(user, namespace, &clientcmdapi.AuthInfo{ClientCertificateData: pair.certificate, ClientKeyData: pair.key})
}

// ServiceAccountToken requests a token for an existing ServiceAccount.
func (c *Cluster) ServiceAccountToken(ctx context.Context, name, namespace string) (string, error) {
	issued, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return "", fmt.Errorf("request token for %s/%s: %w", namespace, name, err)
	}
	return issued.Status.Token, nil
}

// ServiceAccountKubeconfig writes a kubeconfig for an existing ServiceAccount, and returns its path.
func (c *Cluster) ServiceAccountKubeconfig(ctx context.Context, name, namespace string) (string, error) {
	token, err := c.ServiceAccountToken(ctx, name, namespace)
	if err != nil {
		return "", err
	}
	return c.tokenKubeconfig("serviceaccount-"+name, namespace, token)
}

func (c *Cluster) tokenKubeconfig(user, namespace, token string) (string, error) {
	return c.writeKubeconfig(user, namespace, &clientcmdapi.AuthInfo{Token: token})
}

func (c *Cluster) writeKubeconfig(user, namespace string, credentials *clientcmdapi.AuthInfo) (string, error) {
	const name = "lab"
	path := c.path(namespace + "." + url.PathEscape(user) + ".kubeconfig")
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: c.Config.Host, CertificateAuthorityData: c.authority.pem}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: credentials},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: user, Namespace: namespace}},
		CurrentContext: name,
	}, path)
	if err != nil {
		return "", fmt.Errorf("write kubeconfig for %s: %w", user, err)
	}
	return path, nil
}

// Request is an entry of the audit log.
type Request struct {
	Verb      string
	URI       string `json:"requestURI"`
	User      struct{ Username string }
	ObjectRef struct{ APIGroup, Resource, Subresource, Namespace, Name string }
}

// Audit returns every request that user has made, allowed or not. The API server logs a request
// before it handles it, so none that a client has seen answered is missing.
func (c *Cluster) Audit(user string) ([]Request, error) {
	content, err := os.ReadFile(c.path(auditLog))
	if err != nil {
		return nil, fmt.Errorf("read audit log: %w", err)
	}
	var requests []Request
	whole := content[:bytes.LastIndexByte(content, '\n')+1] // another line may be half written
	for line := range bytes.Lines(whole) {
		if !bytes.Contains(line, []byte(user)) {
			continue // tests poll this log, and it holds the requests of them all
		}
		var request Request
		if err := json.Unmarshal(line, &request); err != nil {
			return nil, fmt.Errorf("parse audit log: %w", err)
		}
		if request.User.Username == user {
			requests = append(requests, request)
		}
	}
	return requests, nil
}
