// CDK's layout and standard renderer as a server for cdk.py: one request a line, in tab-separated
// fields. Each answer is its length in four bytes and then its bytes, and is empty on failure.

import java.awt.Color;
import java.awt.Font;
import java.awt.RenderingHints;
import java.awt.geom.AffineTransform;
import java.awt.image.BufferedImage;
import java.awt.image.DataBufferByte;
import java.io.*;
import java.nio.charset.StandardCharsets;
import javax.vecmath.Point2d;
import org.openscience.cdk.CDKConstants;
import org.openscience.cdk.interfaces.IAtomContainer;
import org.openscience.cdk.io.MDLV2000Reader;
import org.openscience.cdk.io.MDLV2000Writer;
import org.openscience.cdk.layout.StructureDiagramGenerator;
import org.openscience.cdk.renderer.RendererModel;
import org.openscience.cdk.renderer.SymbolVisibility;
import org.openscience.cdk.renderer.color.UniColor;
import org.openscience.cdk.renderer.generators.BasicSceneGenerator;
import org.openscience.cdk.renderer.generators.standard.StandardGenerator;
import org.openscience.cdk.renderer.visitor.AWTDrawVisitor;
import org.openscience.cdk.sgroup.Sgroup;
import org.openscience.cdk.sgroup.SgroupType;
import org.openscience.cdk.silent.SilentChemObjectBuilder;
import org.openscience.cdk.smiles.SmilesParser;

public class Depict {
    static final java.util.Map<String, Font> FONTS = new java.util.HashMap<>();

    public static void main(String[] arguments) throws IOException {
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        var answers = new DataOutputStream(new BufferedOutputStream(System.out));
        for (String line; (line = requests.readLine()) != null; answers.flush()) {
            byte[] answer;
            try {
                String[] fields = line.split("\t");
                answer = fields.length == 1 ? layOut(fields[0]) : draw(fields);
            } catch (Exception undrawable) {
                answer = new byte[0];
            }
            answers.writeInt(answer.length);
            answers.write(answer);
        }
    }

    /** A SMILES to a molfile. */
    static byte[] layOut(String smiles) throws Exception {
        var molecule = new SmilesParser(SilentChemObjectBuilder.getInstance()).parseSmiles(smiles);
        new StructureDiagramGenerator().generateCoordinates(molecule);
        var molfile = new ByteArrayOutputStream();
        try (var writer = new MDLV2000Writer(molfile)) {
            writer.write(molecule);
        }
        return molfile.toByteArray();
    }

    /** A molfile, a font, the settings and then each atom's "x|y|label|note", to rows of ink. */
    static byte[] draw(String[] fields) throws Exception {
        IAtomContainer molecule = new MDLV2000Reader(new StringReader(fields[0].replace('|', '\n')))
                .read(SilentChemObjectBuilder.getInstance().newAtomContainer());
        var abbreviations = new java.util.ArrayList<Sgroup>();
        molecule.setProperty(CDKConstants.CTAB_SGROUPS, abbreviations);
        for (int index = 0; index < molecule.getAtomCount(); index++) {
            String[] parts = fields[3 + index].split("\\|", -1);
            var atom = molecule.getAtom(index);
            if (!parts[2].isEmpty()) {
                var group = new Sgroup();
                group.setType(SgroupType.CtabAbbreviation);
                group.setSubscript(parts[2]);
                group.addAtom(atom);
                group.addBond(molecule.getConnectedBondsList(atom).get(0));
                abbreviations.add(group);
            }
            atom.setPoint2d(new Point2d(Double.valueOf(parts[0]), -Double.valueOf(parts[1])));
            if (!parts[3].isEmpty()) atom.setProperty(StandardGenerator.ANNOTATION_LABEL, parts[3]);
        }
        if (!FONTS.containsKey(fields[1])) {
            FONTS.put(fields[1], Font.createFont(Font.TRUETYPE_FONT, new File(fields[1])));
        }
        double[] settings =
                java.util.Arrays.stream(fields[2].split(" ")).mapToDouble(Double::valueOf).toArray();
        double bondLength = settings[2];
        var generator = new StandardGenerator(FONTS.get(fields[1]).deriveFont((float) settings[3]));
        var model = new RendererModel();
        model.registerParameters(new BasicSceneGenerator());
        model.registerParameters(generator);
        model.set(BasicSceneGenerator.Scale.class, 1.0);
        model.set(BasicSceneGenerator.BondLength.class, bondLength);
        model.set(BasicSceneGenerator.BackgroundColor.class, Color.BLACK);
        model.set(StandardGenerator.AtomColor.class, new UniColor(Color.WHITE));
        model.set(StandardGenerator.AnnotationColor.class, Color.WHITE);
        model.set(StandardGenerator.AnnotationDistance.class, 0.6 * settings[3] / bondLength);
        model.set(StandardGenerator.StrokeRatio.class, settings[4]);
        model.set(StandardGenerator.HashSpacing.class, settings[5]);
        model.set(StandardGenerator.WaveSpacing.class, settings[5]);
        if (settings[6] > 0) {
            model.set(StandardGenerator.Visibility.class, SymbolVisibility.iupacRecommendations());
        }

        var ink = new BufferedImage((int) settings[0], (int) settings[1], BufferedImage.TYPE_BYTE_GRAY);
        var graphics = ink.createGraphics();
        graphics.setRenderingHint(RenderingHints.KEY_ANTIALIASING, RenderingHints.VALUE_ANTIALIAS_ON);
        graphics.setRenderingHint(RenderingHints.KEY_STROKE_CONTROL, RenderingHints.VALUE_STROKE_PURE);
        var visitor = AWTDrawVisitor.forVectorGraphics(graphics);
        visitor.setRendererModel(model);
        visitor.setTransform(AffineTransform.getScaleInstance(1, -1));
        generator.generate(molecule, model).accept(visitor);
        return ((DataBufferByte) ink.getRaster().getDataBuffer()).getData();
    }
}
