from torch import nn
class EvidenceHead(nn.Module):
    pass
